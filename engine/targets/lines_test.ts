import { test } from "uvu";
import * as assert from "uvu/assert";
import { textReceiver } from "./lines.ts";

/** What is heard of these lines, after enough others that whole lines are no longer parsed. */
function heardOf(text, pieceBytes) {
  const heard = [];
  const receive = textReceiver({ receive: (id, dueUs) => heard.push([id, dueUs]), fail: () => heard.push("failed") });
  receive('{"weir_id":0,"weir_due_us":1}\n'.repeat(1000));
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += pieceBytes) receive(bytes.subarray(at, at + pieceBytes));
  return heard.slice(1000);
}

test("a result gives the same two numbers as JSON.parse, wherever the stream is cut", () => {
  const lines = [
    '{"é":"€","weir_id":12,"weir_due_us":345}',
    '{"weir_id":7,"weir_due_us":8}\r',
    '{"weir_id": 1, "weir_due_us": 2}',
    '{"weir_due_us":3,"weir_id":4}',
    '{"weir_id":5,"weir_due_us":6,"old":{"weir_id":9,"weir_due_us":9}}',
    '{"weir_id":5,"a\\"weir_id":9,"weir_due_us":6}',
    '{"weir_id":"5","weir_due_us":6.5}',
  ];
  const expected = lines.map((line) => JSON.parse(line)).map((row) => [Number(row.weir_id), row.weir_due_us]);
  for (const pieceBytes of [1, 7, 50, 1000]) assert.equal(heardOf(`${lines.join("\n")}\n\n`, pieceBytes), expected);
});

test("blank lines and indentation change nothing, wherever the stream is cut", () => {
  const text = '\n\r\n \t\n  {"weir_id":1,"weir_due_us":2}\n\n\n\t{"weir_id":3,"weir_due_us":4}\n ';
  for (const pieceBytes of [1, 7, 1000]) assert.equal(heardOf(text, pieceBytes).flat(), [1, 2, 3, 4]);
});

test("a line that only ends like a result, or is due in the future, is refused", () => {
  for (const line of ['log: {"weir_id":1,"weir_due_us":2}', '{"weir_id":1,"weir_due_us":9000000000000000}'])
    assert.equal(heardOf(`${line}\n`, 1000), ["failed"]);
});

test.run();
