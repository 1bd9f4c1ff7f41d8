// Renders the diagram in a file, and prints the text of each node.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";
const { window } = new JSDOM("");
Object.assign(globalThis, { window, document: window.document, CSSStyleSheet: window.CSSStyleSheet });
// jsdom lays nothing out.
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 9, height: 9 });
const { default: mermaid } = await import("mermaid");
const { svg } = await mermaid.render("g", readFileSync(process.argv[1], "utf8"));
document.body.innerHTML = svg;
console.log(JSON.stringify([...document.querySelectorAll(".node")].map((node) => node.textContent)));
