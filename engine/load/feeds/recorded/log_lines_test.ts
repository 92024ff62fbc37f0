import { test } from "uvu";
import * as assert from "uvu/assert";
import { seededRandom } from "../../../stats/random.ts";
import { pathOf, requestInJson, requestInText } from "./log_lines.ts";

const brief = (request) => request && `${request.method} ${request.path} ${request.status}`;

test("the common and combined formats are read, also behind a virtual host", () => {
  const line = (request, before = "") => `${before}::1 - ada [05/Oct/2026:09:30:00 +0200] "${request}" 304 0`;
  assert.is(brief(requestInText(line("GET /a?b=1 HTTP/2.0", "shop:443 "))), "GET /a?b=1 304");
  assert.is(brief(requestInText(`${line("GET /caf\\xC3\\xA9 HTTP/1.1")} "-" "curl"`)), "GET /caf%C3%A9 304");
  for (const request of ["-", "\\x16\\x03", "OPTIONS * HTTP/1.0", "CONNECT host.invalid:443 HTTP/1.1"])
    assert.is(requestInText(line(request)), undefined);
});

test("JSON lines are read by the names that servers give their fields", () => {
  const entries = [
    { method: "get", path: "/a", query: "b=1", status: 200 },
    { log: '::1 - - [05/Oct/2026:09:30:00 +0200] "GET /a?b=1 HTTP/1.1" 200 0\n' },
    { request: "GET /a?b=1 HTTP/1.1", status: "200" },
    { req: { method: "GET", url: "/a?b=1" }, res: { statusCode: 200 } },
    { request: { method: "GET", uri: "/a?b=1", host: "shop" }, status: 200 },
    { httpRequest: { requestMethod: "GET", requestUrl: "https://shop.invalid/a?b=1", status: 200 } },
  ];
  for (const entry of entries) assert.is(brief(requestInJson(JSON.stringify(entry))), "GET /a?b=1 200");
  for (const line of ['{"msg":"started"}', '{"path":"/a"}', "null", "{"]) assert.is(requestInJson(line), undefined);
});

test("whatever a file says, a path begins with a slash and can go on the wire", () => {
  const random = seededRandom(1);
  const parts = ["/", "http://h", "?", "#", " ", "\r\n", "é", "\ud800", '"', "\\x0A", "\\", "a", "@"];
  for (let trial = 0; trial < 3000; trial++) {
    const text = Array.from({ length: 5 }, () => parts[Math.floor(random() * parts.length)]).join("");
    assert.match(pathOf(text) ?? "/", /^\/[!-~]*$/, JSON.stringify(text));
  }
});

test.run();
