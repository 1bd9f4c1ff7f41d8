// Prints the functions, types, methods and top-level variables that the TypeScript compiler finds in a package's `src`.
const fs = require("node:fs");
const [compiler, root] = process.argv.slice(2);
const ts = require(compiler);

function isDefinition(node) {
  if (ts.isVariableDeclaration(node)) {
    const holder = node.parent.parent.parent;
    return ts.isSourceFile(holder) || ts.isModuleBlock(holder);
  }
  const isMember = ts.isClassLike(node.parent) || ts.isInterfaceDeclaration(node.parent);
  return isMember
    ? ts.isClassElement(node) || ts.isTypeElement(node)
    : ts.isDeclarationStatement(node) || ts.isEnumMember(node);
}

const found = {};
for (const path of fs.readdirSync(`${root}/src`, { recursive: true }).filter((path) => path.endsWith(".ts"))) {
  const file = ts.createSourceFile(path, fs.readFileSync(`${root}/src/${path}`, "utf8"), ts.ScriptTarget.Latest, true);
  const names = (found[`src/${path}`] = []);
  ts.forEachChild(file, function visit(node) {
    if (node.name && ts.isMemberName(node.name) && isDefinition(node)) {
      names.push([node.name.text, file.getLineAndCharacterOfPosition(node.name.getStart()).line + 1]);
    }
    ts.forEachChild(node, visit);
  });
}
console.log(JSON.stringify(found));
