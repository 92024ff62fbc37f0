// The machine of a comparison with --serve, on which the service's side is launched as a server.
import type { Doubt } from "../../../engine/base/doubt.ts";
import { type Machine, THIS_MACHINE } from "../../../engine/harness/measure/machine.ts";
import { requestMaker } from "../../../engine/targets/http_requests.ts";
import type { Service } from "../../bench/commands.ts";
import type { Copy } from "../sides/revision.ts";
import { requestsOf } from "./requests.ts";
import { type Load, ServerFork } from "./server_fork.ts";

/** `warnings` are about the file of requests. */
export async function serviceMachine(
  service: Service,
  [baseline]: Copy[],
  signal: AbortSignal,
): Promise<{ machine: Machine; warnings: Doubt[] }> {
  const { routeOf } = requestMaker(`http://server${service.path}`, service.http, service.routes);
  const requests = await requestsOf(service.from, routeOf);
  const load: Load = { service, requests, rate: service.rate, warmupRates: [], signal };
  const launch: Machine["launch"] = async (side, options) =>
    side.command?.serves
      ? new ServerFork(side, load, side.folder === baseline.folder)
      : THIS_MACHINE.launch(side, options);
  return { machine: { ...THIS_MACHINE, launch }, warnings: requests.warnings };
}
