import { test } from "uvu";
import * as assert from "uvu/assert";
import { commandSides } from "./commands.ts";

const namesOf = (...exec) => commandSides(".", { exec }, {}).map(({ name }) => name);

test("a command's name has no variable's value and no login, and still tells commands apart", () => {
  const commands = {
    "API_TOKEN=abc app": "API_TOKEN=*** app",
    'A="b \\" c" B=\'d e\'f app': "A=*** B=*** app",
    "cd x && token=abc app; export key=abc": "cd x && token=*** app; export key=***",
    "docker run -e PGPASSWORD=abc image": "docker run -e PGPASSWORD=*** image",
    "psql postgres://me:p@ss@db/x": "psql postgres://***@db/x",
    "dd if=in --level=9 -Dfoo.BAR=1": "dd if=in --level=9 -Dfoo.BAR=1",
  };
  assert.equal(namesOf(...Object.keys(commands)), Object.values(commands));
  assert.equal(namesOf("N=1 app", "N=2 app"), ["N=*** app", "N=*** app #2"]);
});

test.run();
