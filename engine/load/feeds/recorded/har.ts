// The requests of a HAR, as a browser exports it. It is streamed, since it also holds every reply.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { JSONParser } from "@streamparser/json";
import { messageOf } from "../../../base/errors.ts";
import { groupBy } from "../../../base/group_by.ts";
import { pathOf, type Request } from "./log_lines.ts";

/** The service is the host with the most requests among this many, not counting a page's scripts, styles and images. */
const FIRST_ENTRIES = 2000;
/** No other header is replayed, so neither is a cookie or a login. */
const REPLAYED_HEADERS = ["accept", "content-type"];

interface Entry {
  startedDateTime?: string;
  request?: {
    method?: string;
    url?: string;
    headers?: { name: string; value: string }[];
    postData?: { mimeType?: string; text?: string };
  };
  response?: { status?: number; content?: { mimeType?: string } };
}

const ASSET = /^(image|font|video)\/|css|javascript/;

type Hosted = { host: string; isAsset?: boolean; request: Request | undefined };

function hostedOf({ startedDateTime: time, request = {}, response }: Entry): Hosted {
  const { method = "", url = "", headers = [], postData } = request;
  const path = pathOf(url);
  if (path === undefined || !URL.canParse(url) || !/^[A-Z]{3,10}$/.test(method))
    return { host: "", request: undefined };
  const own = headers
    .map(({ name, value }) => [name.toLowerCase(), value])
    .filter(([name]) => REPLAYED_HEADERS.includes(name));
  const ofBody = postData?.mimeType ? [["content-type", postData.mimeType]] : [];
  const replayed = { body: postData?.text, headers: Object.fromEntries([...ofBody, ...own]) };
  const isAsset = ASSET.test(response?.content?.mimeType ?? "");
  return {
    host: new URL(url).host,
    isAsset,
    request: { method, path, status: response?.status || null, time, ...replayed },
  };
}

const callsIn = (entries: Hosted[]): number => entries.filter(({ isAsset }) => !isAsset).length;

/** An entry that is no request is undefined. One for another host, such as a page's fonts, goes to `onOtherHost`. */
export async function* harRequests(
  path: string,
  onOtherHost: (service: string) => void,
): AsyncGenerator<(Request | undefined)[]> {
  const file = createReadStream(path);
  const parser = new JSONParser({ paths: ["$.log.entries.*"], keepStack: false, stringBufferSize: 2 ** 16 });
  const entries: Hosted[] = [];
  parser.onValue = ({ value }) => void entries.push(hostedOf(Object(value)));
  let service: string | undefined;
  function take(): (Request | undefined)[] {
    const byHost = groupBy(
      entries.filter(({ request }) => request),
      ({ host }) => host,
    );
    service ??= [...byHost].sort(([, a], [, b]) => callsIn(b) - callsIn(a) || b.length - a.length)[0]?.[0];
    const isOthers = ({ host, request }: Hosted): boolean => request !== undefined && host !== service;
    for (const _ of entries.filter(isOthers)) onOtherHost(String(service));
    return entries.splice(0).flatMap((entry) => (isOthers(entry) ? [] : [entry.request]));
  }
  try {
    for await (const chunk of /\.gz$/i.test(path) ? pipeline(file, createGunzip(), () => {}) : file) {
      parser.write(chunk);
      if (service !== undefined || entries.length >= FIRST_ENTRIES) yield take();
    }
    if (!parser.isEnded) parser.end();
  } catch (thrown) {
    throw new Error(`it is no whole HAR (${messageOf(thrown).slice(0, 80)}). Export it again.`);
  } finally {
    file.destroy();
  }
  yield take();
}
