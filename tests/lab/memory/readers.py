"""Scripted readers that answer probes from the request alone."""

import re

from tests.servers import Say

TOPIC = re.compile(r"password|companion|starter|party|bag|(?<=does )\w+|(?<=letter for )\w+|$")


def sheet(seen):
    """Return the memory's lines in a request, and each question with the letters of its options."""
    text = seen.messages[-1].text
    lines = re.findall(r"^\| (.*)", text, re.M)
    asked = re.findall(r"^\d+\. (.*)\n(A\) .*)", text, re.M)
    options = (re.findall(r"([A-Z])\) (.*?)(?= [A-Z]\) |$)", row) for _, row in asked)
    return lines, [(q, {o: a for a, o in found}) for (q, _), found in zip(asked, options, strict=True)]


def answering(choose, reasoning=""):
    """Return a server script in which `choose(lines, question, options)` gives each option and quote."""

    def answer(seen):
        lines, questions = sheet(seen)
        rows = []
        for number, (question, letters) in enumerate(questions, 1):
            option, quote = choose(lines, question, list(letters))
            rows.append(f"{number}. {letters[option]}" + (f' "{quote}"' if quote else ""))
        return Say("\n".join(rows), reasoning=reasoning)

    return answer


def read_literally(lines, question, options):
    """Answer from "Done: TITLE", "To do: TITLE", or an option on a line about the question's topic."""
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
