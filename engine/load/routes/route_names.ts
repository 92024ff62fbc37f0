// A route is a method and a path with its ids folded, so that it names a kind of request, and no one's data.

const MOST_ROUTE_CHARACTERS = 120;
const MOST_KEPT_WORDS = 1000;
const DIGIT = /\d/;
const NUMBER = /^\d+$/;
const ENDING = /\.[a-z][a-z\d]{1,4}$/i;

/** A number, a UUID, a hash, a token or an address. A version such as v2, and a word such as sha256, is none. */
function isId(text: string): boolean {
  if (!DIGIT.test(text))
    return (
      /[@=]|%40|^[a-f]{12,}$|[a-z]{28}/i.test(text) ||
      /[A-Z]{2}[a-z]+[A-Z]{2}/.test(text) ||
      (text.match(/[a-z][A-Z]/g) ?? []).length > 3
    );
  return (
    text.length >= 20 ||
    /[@=]|%40/.test(text) ||
    (text.length >= 10 && /[a-z][A-Z].*[a-z][A-Z]/.test(text)) ||
    text.split(/[-_.,:~]/).some((part) => /^\d+$|\d.*[a-z].*\d|\d{4}/i.test(part) && part !== "i18n")
  );
}

/** Most segments are a number or one of a few words, and telling that by `isId` would cost a tenth of a quick request. */
const words = new Set([""]);

function folded(segment: string): string {
  if (words.has(segment)) return segment;
  if (NUMBER.test(segment)) return ":id";
  if (!isId(segment)) {
    if (words.size < MOST_KEPT_WORDS) words.add(segment);
    return segment;
  }
  const ending = /@|%40/.test(segment) ? "" : (ENDING.exec(segment)?.[0] ?? "");
  return `:id${ending}`;
}

/** "GET /users/:name", or a path alone for any method. `:name` and `{name}` stand for one segment, and `*` for the rest. */
function matcherOf(pattern: string): (method: string, path: string) => string | undefined {
  const [, ownMethod, shape] = /^(?:(\S+)\s+)?(.*)$/s.exec(pattern.trim()) ?? [];
  const parts = shape.split(/(:\w+|\{[^}]*\}|\*)/).map((part, at) => {
    if (at % 2 === 0) return part.replace(/\W/g, "\\$&");
    return part === "*" ? ".*" : "[^/]+";
  });
  const test = RegExp(`^${parts.join("")}$`);
  return (method, path) => ((ownMethod ?? method) === method && test.test(path) ? `${method} ${shape}` : undefined);
}

/** The first pattern that matches names a request, and the folding names the rest. */
export function routeNamer(patterns: string[]): (method: string, target: string) => string {
  const matchers = patterns.map(matcherOf);
  return (method, target) => {
    const end = target.search(/[?;&]/);
    const path = end < 0 ? target : target.slice(0, end);
    for (const match of matchers) {
      const name = match(method, path);
      if (name !== undefined) return name;
    }
    return `${method} ${path.split("/").map(folded).join("/")}`.slice(0, MOST_ROUTE_CHARACTERS);
  };
}
