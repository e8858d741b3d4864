// Where the site is, how its files are loaded, and what the other scripts share.

export const root = new URL("../../", import.meta.url).href;

export const urlOf = (address) => root + address.split("/").map(encodeURIComponent).join("/");

/** The address that a URL leads to, or null if it is outside the site. */
export function addressOf(url) {
  const page = url.split(/[?#]/)[0].replace(/\/index\.html$/, "/");
  if (!page.startsWith(root)) return null;
  try {
    return decodeURIComponent(page.slice(root.length));
  } catch {
    return null;
  }
}

export const here = addressOf(location.href);

export const isPage = (address) => address !== null && /(^|\/|\.html)$/.test(address) && !address.startsWith("-/");

const LONGEST_WAIT = 60_000; // milliseconds; a request that hangs must fail before it can be made again
const loaded = new Map();

export async function download(address, cache) {
  const response = await fetch(urlOf(address), { cache, signal: AbortSignal.timeout(LONGEST_WAIT) });
  if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
  return response.text();
}

/** Each file is asked for once. Names stay the same from one publish to the next, so by default it is revalidated. */
export function load(address, cache = "no-cache") {
  if (!loaded.has(address)) {
    const text = download(address, cache);
    text.catch(() => loaded.delete(address));
    loaded.set(address, text);
  }
  return loaded.get(address);
}

addEventListener("pageupdate", () => loaded.clear());

export const loadData = async (name, cache) => JSON.parse(await load(`-/${name}.json`, cache));

/** An inert document: it runs no script and loads no image. */
export const loadPage = async (address) => new DOMParser().parseFromString(await load(address), "text/html");

/** CRC-32, as in compiler/engine/hashing.py. */
export function shardOf(key, count) {
  let crc = ~0;
  for (const byte of new TextEncoder().encode(key)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return (~crc >>> 0) % count;
}

/** Calls `use` once with each element that matches, and so with those that `wikic serve` puts in the page later. */
export function enhance(selector, use) {
  const seen = new WeakSet();
  const useNew = () => {
    for (const found of document.querySelectorAll(selector)) {
      if (!seen.has(found)) use(found);
      seen.add(found);
    }
  };
  useNew();
  addEventListener("pageupdate", useNew);
}

/** Strings among the children become text, never markup. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
