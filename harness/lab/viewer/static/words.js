// Compares pieces of text by their words.

// Chinese and Japanese are written without spaces, so there each character counts as a word.
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\s\p{P}\p{S}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu;

export const comparable = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

/** The source of a pattern, for the "u" flag, that matches exactly this text. */
export const literally = (text) =>
  text.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`);

/** `held` is the share of the first text's words that the second has, and `alike` the share of both. */
export function overlap(text, other) {
  const [words, others] = [text, other].map((each) => new Set(comparable(each).match(WORD)));
  const shared = [...words].filter((word) => others.has(word)).length;
  return { held: shared / (words.size || 1), alike: (2 * shared) / (words.size + others.size || 1) };
}
