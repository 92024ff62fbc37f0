import { test } from "uvu";
import * as assert from "uvu/assert";
import { withoutSecrets } from "./secrets.ts";

test("a variable's value is hidden wherever it is set, and other arguments are kept", () => {
  const names = {
    "a=1 pin='x y' app size=3": "a=*** pin=*** app size=3",
    "env -i pin=hunter2 app": "env -i pin=*** app",
    'env "TOKEN=a hunter2" app': 'env "TOKEN=***" app',
    "app --api-key=hunter2 --level=9 db://me:hunter2@host": "app --api-key=*** --level=9 db://***@host",
  };
  for (const [command, name] of Object.entries(names)) assert.is(withoutSecrets(command), name);
});

test.run();
