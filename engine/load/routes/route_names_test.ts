import { test } from "uvu";
import * as assert from "uvu/assert";
import { routeNamer } from "./route_names.ts";

test("ids are folded, and words, versions and endings are not", () => {
  const routes = {
    "/orders/12?token=x": "/orders/:id",
    "/v2/users/3f2b8c1e-9d4a-4c6b-8e1f-0a2b3c4d5e6f/keys": "/v2/users/:id/keys",
    "/blobs/sha256/9f86d081884c7d65": "/blobs/sha256/:id",
    "/users/ada@example.com": "/users/:id",
    "/img/4711.png": "/img/:id.png",
    "/reset/Xk3pQzLmNvBtRw": "/reset/:id",
    "/invite/abcDEFghiJKLmno": "/invite/:id",
    "/search&token=x": "/search",
    "/cart;jsessionid=ab": "/cart",
    "/i18n/oauth2/getUserName": "/i18n/oauth2/getUserName",
  };
  for (const [path, route] of Object.entries(routes)) assert.is(routeNamer([])("GET", path), `GET ${route}`);
});

test("the first pattern that matches names a request", () => {
  const nameOf = routeNamer(["POST /users/:name", "/files/*", "/a.b/{x}"]);
  assert.equal(
    [nameOf("POST", "/users/ada"), nameOf("GET", "/users/ada"), nameOf("GET", "/files/a/b"), nameOf("GET", "/aXb/c")],
    ["POST /users/:name", "GET /users/ada", "GET /files/*", "GET /aXb/c"],
  );
});

test.run();
