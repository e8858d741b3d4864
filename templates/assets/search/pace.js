// Tells when a reader has stopped typing. What the next key would replace should cost no request.

import { loadData } from "../site.js";

// Milliseconds without a key.
const SHORTEST_PAUSE = 200;
const LONGEST_PAUSE = 750;
const PAUSE_TO_GAP = 1.75; // a pause is so much longer than the gaps between the last keys
const SHARDS_OF_SMALL_INDEX = 64; // with no more, a search after every key loads little

let keyTimes = [];
let length = 0;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Settles once the reader seems to be done, now that the input has this text. The first keys count as slow ones. */
export async function pauseInTyping(text) {
  const isKey = text.length > 0 && text.length <= length + 1;
  length = text.length;
  keyTimes = [performance.now(), ...keyTimes.slice(0, 2)];
  const [latest, before = -LONGEST_PAUSE, earlier = -LONGEST_PAUSE] = keyTimes;
  const longer = pause(Math.min(PAUSE_TO_GAP * Math.max(latest - before, before - earlier), LONGEST_PAUSE));
  await pause(SHORTEST_PAUSE);
  if (!isKey) return;
  const longerIfLarge = loadData("site").then((site) => site.search > SHARDS_OF_SMALL_INDEX && longer);
  await Promise.race([longer, longerIfLarge.catch(() => {})]); // the search itself reports a failure
}
