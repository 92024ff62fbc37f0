import { test } from "uvu";
import * as assert from "uvu/assert";
import { allowedCores, separateCores } from "./pinning.ts";

/** A guest with four hyperthreads, of which 0 and 2 share a core, as do 1 and 3. */
const guest = (allowed) => (path) => {
  if (path.endsWith("/status")) return `Name:\tnode\nCpus_allowed_list:\t${allowed}\n`;
  if (path.endsWith("/online")) return "0-3\n";
  return Number(/cpu(\d+)/.exec(path)[1]) % 2 === 0 ? "0,2\n" : "1,3\n";
};

test("a core that is not online is not used, and a physical core is used once", () => {
  assert.equal(allowedCores(guest("0-127")), [0, 1, 2, 3]);
  assert.equal(separateCores(guest("0-127")), [0, 1]);
  assert.equal(separateCores(guest("1-3")), [1, 2]);
  assert.equal(
    separateCores(() => undefined),
    [],
  );
});

test.run();
