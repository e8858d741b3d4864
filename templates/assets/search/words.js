// Text as words, as compiler/fulltext/tokens.py splits it.

const IGNORED =
  /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]|\xad|\u0640|\u200c|\u200d|\ufe0f/gu;
const PLAIN = "ss ae oe o d d l i σ ي ي ك ه".split(" ");
const NOT_PLAIN = "ßæœøđðłıςىیکة";
const NOT_PLAIN_LETTER = new RegExp(`[${NOT_PLAIN}]`, "g");
const KATAKANA = /[\u30a1-\u30f6]/g;
const LONGEST_WORD = 40;

const UNSPACED =
  "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3" +
  "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\u{20000}-\u{323af}]";
const SIGN = "(?<=[a-z])(?:\\+\\+|#)(?![a-z0-9+#])"; // as in C++ and C#
const SPACED = `(?:(?!${UNSPACED})[\\p{L}\\p{N}\u0900-\u0963\u0966-\u0dff])+(?:${SIGN})?`;
const WORD = new RegExp(`(?=(${UNSPACED}{1,2}|${SPACED}))(?:${UNSPACED}|\\1)`, "gu");
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, "u");

function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED, "");
  return bare
    .replace(NOT_PLAIN_LETTER, (letter) => PLAIN[NOT_PLAIN.indexOf(letter)])
    .normalize("NFC")
    .replace(KATAKANA, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0x60));
}

/** The first characters, of which some take two places in a string. */
export const start = (word, count) => [...word].slice(0, count).join("");

export const words = (text) => Array.from(fold(text).matchAll(WORD), (match) => start(match[1], LONGEST_WORD));

/** Each word with where it stands in the text. */
export function placedWords(text) {
  const places = [];
  let folded = "";
  for (const { 0: character, index } of text.matchAll(/.[\p{M}\uff9e\uff9f]*/gsu)) {
    folded += character < "\x80" && character.length === 1 ? character.toLowerCase() : fold(character);
    while (places.length < folded.length) places.push([index, index + character.length]);
  }
  return Array.from(folded.matchAll(WORD), ({ 1: word, index }) => ({
    word: start(word, LONGEST_WORD),
    from: places[index][0],
    to: places[index + word.length - 1][1],
  }));
}

export const isUnspaced = (word) => STARTS_UNSPACED.test(word);
