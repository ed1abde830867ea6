"""Scripted readers, which know only the request."""

import re

from tests.servers import Say

TOPIC = re.compile(r"password|companion|starter|party|bag|(?<=does )\w+|(?<=letter for )\w+|$")


def sheet(seen):
    """The memory's lines, and each question with its options' letters."""
    text = seen.messages[-1].text
    lines = re.findall(r"^\| (.*)", text, re.M)
    asked = re.findall(r"^\d+\. (.*)\n(A\) .*)", text, re.M)
    options = (re.findall(r"([A-Z])\) (.*?)(?= [A-Z]\) |$)", row) for _, row in asked)
    return lines, [(q, {o: a for a, o in found}) for (q, _), found in zip(asked, options, strict=True)]


def answering(choose, reasoning=""):
    """`choose` gives an option and a quote, from the lines, the question and the options."""

    def answer(seen):
        lines, questions = sheet(seen)
        rows = []
        for number, (question, letters) in enumerate(questions, 1):
            option, quote = choose(lines, question, list(letters))
            rows.append(f"{number}. {letters[option]}" + (f' "{quote}"' if quote else ""))
        return Say("\n".join(rows), reasoning=reasoning)

    return answer


def read_literally(lines, question, options):
    """Knows "Done: TITLE", "To do: TITLE", and an option that stands on a line about the question."""
    for line in reversed(lines):
        if title := re.search(r"yet: (.*)\?", question):
            if title[1] in line:
                return "Yes" if line.startswith("Done") else "No", line
        elif TOPIC.search(question)[0].lower() in line.lower():
            if "letter" in question:
                return "Yes" if "done" in line else "No", line
            if named := [option for option in options if re.search(rf"\b{option}\b", line, re.I)]:
                return named[0], line
    return options[-1], ""


faithful = answering(read_literally)
first_option = answering(lambda lines, question, options: (options[0], ""))
