// What the flags of an HTTP service ask for together, and which of them contradict each other.
import { InputError } from "../../engine/base/errors.ts";
import { isAddress } from "../../engine/base/url.ts";
import { formatOf, looksLikeLog, type Recording } from "../../engine/load/feeds/recorded/requests.ts";
import { type HttpOptions, hasPlaceholders, takesBody } from "../../engine/targets/http_requests.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { flagOf, type Parsed } from "../cli/arguments.ts";
import type { httpFlags, serviceFlags } from "./http_flags.ts";

/** A log has no bodies, and replaying it must change nothing. */
const SAFE_METHODS = ["GET", "HEAD"];

type Arguments = Parsed<typeof serviceFlags> & Partial<Parsed<typeof httpFlags>> & { from?: string; rows?: string };
type Service = Pick<TrialRequest, "http" | "serve" | "headerFrom"> & { recording: Recording | undefined };

function refuseAny(flags: Record<string, unknown>, why: string): void {
  const given = Object.entries(flags).find(([, value]) => [value ?? []].flat().length > 0);
  if (given) throw new InputError(`${flagOf(given[0])} ${why}. Leave it out.`);
}

function checkRowsAreSent({ from, rows, method = "POST", body, batch }: Arguments, target: string): void {
  if (batch !== undefined && (!takesBody(method) || body !== undefined || hasPlaceholders(target)))
    throw new InputError(
      "--batch sends its rows as the body of one request, which a GET, --body or a {field} in the address cannot. Leave one of them out.",
    );
  if (body !== undefined && !takesBody(method))
    throw new InputError(`A ${method} request has no --body. Leave one of them out.`);
  if ((from ?? rows) === undefined || hasPlaceholders(target) || (takesBody(method) && body === undefined)) return;
  const why = body === undefined ? `a ${method} request has no body` : "--body takes their place";
  throw new InputError(
    `The rows of ${from ?? rows} would not be sent, since ${why}. Put their fields into the address, as in /search?q={term}.`,
  );
}

/** With --serve, the target is a path or a broker's address. */
export async function serviceOf(args: Arguments, target = ""): Promise<Service> {
  const {
    serve: command,
    ready,
    method,
    header,
    headerEnv,
    headerFrom,
    connections,
    batch,
    body,
    check,
    from,
    methods,
  } = args;
  const isServer = command !== undefined && target.startsWith("/");
  const isHttp = isServer || /^https?:\/\//i.test(target);
  if (command !== undefined && !isServer && (isHttp || !isAddress(target)))
    throw new InputError(
      "With --serve, Weir chooses the port. Give only a path, such as /orders, or a broker's address.",
    );
  if (!isServer) refuseAny({ ready }, "is only for a server that --serve starts");
  if (!isHttp)
    refuseAny({ method, header, headerEnv, headerFrom, connections, batch, body, check }, "is only for an HTTP target");
  if (/^\w+:\/\/[^/?]*\{/.test(target))
    throw new InputError("A {field} may stand in the path or the query, and not in the host.");

  const format = from === undefined ? undefined : await formatOf(from);
  // Rows of JSON may have a method and a path of their own, and still be meant as rows.
  const mayBeRows = !isHttp || hasPlaceholders(target) || (method ?? batch) !== undefined;
  const recording =
    format && !(format === "json" && mayBeRows)
      ? { format, methods: [...SAFE_METHODS, ...(methods ?? [])] }
      : undefined;
  if (recording === undefined) refuseAny({ methods }, "is only for an access log or a HAR");
  else refuseAny({ method, batch }, `does not go with ${from}, whose requests are sent as they were recorded`);
  if (recording && hasPlaceholders(target))
    throw new InputError(`${from} has paths of its own. Take the {field} out of the address.`);
  if (isHttp && !recording) checkRowsAreSent(args, target);
  if (from !== undefined && !recording && !mayBeRows && (await looksLikeLog(from).catch(() => false)))
    throw new InputError(
      `Cannot replay ${from}: it looks like a log, but not in the common or combined format, or JSON with a method and a path. Convert it, or give --method POST to send its lines as rows.`,
    );
  const http: HttpOptions = {
    method,
    headers: [...header, ...headerEnv],
    connections,
    batchRows: batch,
    body,
    check,
    isRecorded: recording !== undefined,
  };
  return {
    http: isHttp ? http : undefined,
    serve: command === undefined ? undefined : { command, ready },
    headerFrom,
    recording,
  };
}
