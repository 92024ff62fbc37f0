// The flags with which `compare` starts each side's server, and gives it requests.
import { InputError } from "../../engine/base/errors.ts";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import type { Service } from "../bench/commands.ts";
import { flagOf, option, type Parsed, text } from "../cli/arguments.ts";
import { httpFlags, parsePath, serviceFlags } from "./http_flags.ts";
import { parseRate } from "./load_flags.ts";
import { serviceOf } from "./service_request.ts";

export const comparedServiceFlags = {
  ...serviceFlags,
  serve: option(
    "Start each side's server with this command, which gets a free PORT, and judge each route",
    "COMMAND",
    text,
  ),
  from: option("With --serve: an access log, a HAR, or a file of rows", "FILE", text),
  path: option("With --serve: where rows go, such as /orders/{id} (default /)", "/PATH", parsePath),
  method: httpFlags.method,
  rate: option("With --serve: requests a second (default: well within the slower side's capacity)", "N", parseRate),
};

export async function comparedServiceOf(
  args: Parsed<typeof comparedServiceFlags> & { to?: number },
): Promise<Service | undefined> {
  const {
    serve: command,
    ready,
    headerFrom,
    path = "/",
    route: routes,
    rate,
    to: timeoutMs = benchmarkPlan().timeoutMs,
  } = args;
  if (command === undefined) {
    const given = Object.keys(comparedServiceFlags).find((name) => [Object(args)[name] ?? []].flat().length > 0);
    if (given !== undefined)
      throw new InputError(`${flagOf(given)} needs the server's command, as in --serve "npm start".`);
    return undefined;
  }
  const { http = {}, recording } = await serviceOf(args, path);
  const from = args.from === undefined ? undefined : { path: args.from, options: { recording } };
  return { command, ready, headerFrom, path, http, routes, from, rate, timeoutMs };
}
