// Not a module, so that it sees the page as it was built, before the theme's scripts add to it.
{
  const script = document.currentScript;
  const built = document.cloneNode(true).documentElement; // inert, so it loads and plays nothing
  delete built.dataset.theme;
  const [copies, nodes] = [built, document.documentElement].map((top) => {
    const walker = document.createTreeWalker(top);
    const all = [top];
    while (walker.nextNode()) all.push(walker.currentNode);
    return all;
  });
  const shown = new WeakMap(copies.map((copy, index) => [copy, nodes[index]]));
  addEventListener("DOMContentLoaded", async () => (await import("./live.js")).follow(built, shown, script.dataset));
}
