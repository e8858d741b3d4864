// Text as words, as compiler/words.py splits it.

const IGNORED =
  /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]|\xad|\u0640|\u200c|\u200d|\ufe0f/gu;
const PLAIN = "ss ae oe o d d l i σ ي ي ك ه".split(" ");
const NOT_PLAIN = "ßæœøđðłıςىیکة";
const NOT_PLAIN_LETTER = new RegExp(`[${NOT_PLAIN}]`, "g");

const UNSPACED =
  "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3" +
  "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\u{20000}-\u{323af}]";
const SPACED = `(?:(?!${UNSPACED})[\\p{L}\\p{N}\u0900-\u0963\u0966-\u0dff])+`;
const WORD = new RegExp(`(?=(${UNSPACED}{1,2}|${SPACED}))(?:${UNSPACED}|\\1)`, "gu");
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, "u");

export function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED, "");
  return bare.replace(NOT_PLAIN_LETTER, (letter) => PLAIN[NOT_PLAIN.indexOf(letter)]).normalize("NFC");
}

export const words = (text) => Array.from(fold(text).matchAll(WORD), (match) => match[1]);

export const isUnspaced = (word) => STARTS_UNSPACED.test(word);
