import assert from "node:assert/strict";
import { test } from "node:test";
import { parseExact, stringifyExact } from "../dist/server/digits.js";
import { Draft } from "../dist/server/transaction.js";

function patchOf(data, change) {
  const draft = new Draft("p", parseExact(`{"seq":1,"balances":{},"data":${data}}`));
  change(draft.data);
  return stringifyExact(draft.seal().ops[0]?.patch ?? []);
}

test("a long number keeps its digits wherever it stands, and text stays text", () => {
  for (let before = 490; before < 510; before++) {
    for (const number of ["9007199254740993", "-0.12345678901234567891", "1e400", "-1.5E-400"]) {
      const text = `[${"-1.5,".repeat(before)}${number},true,"\\"${number}\\\\",${number}]`;
      assert.equal(stringifyExact(parseExact(text)), text);
    }
  }
});

test("a change shows among the parts that were left alone", () => {
  const data = '{"bag":{"rod":1},"box":{},"fish":[{"id":1},{"id":2}]}';
  assert.equal(patchOf(data, () => {}), "[]");
  assert.equal(patchOf(data, (data) => data.fish[1].id++), '[{"op":"replace","path":"/fish/1/id","value":3}]');
  assert.equal(patchOf(data, (data) => (data.bag = { reel: undefined })), '[{"op":"remove","path":"/bag/rod"}]');
  assert.equal(patchOf(data, (data) => (data.box = [])), '[{"op":"replace","path":"/box","value":[]}]');
  assert.throws(() => patchOf(data, (data) => (data.box = new Map())), /Map/);
  assert.throws(() => patchOf(data, (data) => data.fish.length++), /undefined/);
});
