import { runCommand } from "citty";
import { messageOf } from "../../../engine/base/errors.ts";
import capacity from "../../../tools/capacity.ts";

/** `start` brings a system up and returns its address. All that it started ends with this process. */
export async function demo(start: () => Promise<string>): Promise<void> {
  const quit = (): never => process.exit(130);
  process.on("SIGINT", quit).on("SIGTERM", quit);
  const target = await start().catch((thrown) => {
    console.error(messageOf(thrown));
    process.exit(2);
  });
  process.off("SIGINT", quit).off("SIGTERM", quit);
  console.error(`weir capacity '${target}'`);
  await runCommand(capacity, { rawArgs: [target, ...process.argv.slice(2)] });
}
