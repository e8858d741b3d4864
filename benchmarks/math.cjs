// The judges of benchmarks/math.py. Reads notes as JSON, and writes what MathJax and KaTeX make of each formula.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { resolve } = require("node:path");

const load = createRequire(resolve(process.argv[2], "index.js"));
const part = (name) => load(`mathjax-full/js/${name}.js`);
const katex = load("katex");
const { STATE } = part("core/MathItem");
const adaptor = part("adaptors/liteAdaptor").liteAdaptor();
const serializer = new (part("core/MmlTree/SerializedMmlVisitor").SerializedMmlVisitor)();
part("handlers/html").RegisterHTMLHandler(adaptor);
part("input/tex/physics/PhysicsConfiguration");
console.warn = () => {};

const without = (packages, names) => packages.filter((name) => !names.split(" ").includes(name));
// The first two would draw a mistake in red, and not report it.
const OBSIDIAN = without(part("input/tex/AllPackages").AllPackages, "noerrors noundefined bussproofs");
const GITHUB = without(OBSIDIAN, "action bbox colortbl html mhchem newcommand");
const REFUSED_ON_GITHUB = /\\(?:operatorname|[hv]?phantom|f?colorbox|definecolor|mathchoice|unicode|Declare)/;

function mathjax(packages, output) {
  const formatError = (_, error) => {
    throw error;
  };
  const InputJax = new (part("input/tex").TeX)({ packages, formatError });
  return part("mathjax").mathjax.document("", { InputJax, OutputJax: output });
}

// Returns a function's result, or else its error.
function attempt(run) {
  try {
    return { result: run() };
  } catch (error) {
    return { error: error.message };
  }
}

const github = mathjax(GITHUB);
const toMathml = (page, tex, display) => serializer.visitTree(page.convert(tex, { display, end: STATE.CONVERT }));
const withoutLoading = (tex) => tex.replace(/\\(?:require|usepackage)(?:\[.*?\])?\{.*?\}/g, "");

function judgeNote({ preamble, formulas }) {
  if (!formulas.length) return [];
  const needsPhysics = [preamble, ...formulas.map(({ tex }) => tex)].some((tex) => tex.includes("\\require{physics}"));
  const output = formulas[0].svg && new (part("output/svg").SVG)({ fontCache: "none" });
  const page = mathjax(needsPhysics ? [...OBSIDIAN, "physics"] : OBSIDIAN, output || undefined);
  attempt(() => toMathml(page, withoutLoading(preamble), false));
  return formulas.map(({ tex, display, block, ...plain }) => {
    if (output) return { svg: attempt(() => adaptor.outerHTML(page.convert(withoutLoading(tex), { display }))).result ?? "" };
    const answer = { mathml: attempt(() => toMathml(page, withoutLoading(tex), display)).result ?? null };
    if (plain.katex) {
      answer.KaTeX = attempt(() => katex.__parse(plain.katex, { displayMode: block, strict: false })).error;
      answer.GitHub = plain.github.match(REFUSED_ON_GITHUB)?.[0] ?? attempt(() => toMathml(github, plain.github, block)).error;
    }
    return answer;
  });
}

process.stdout.write(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(judgeNote)));
