// speedscope with one profile, as one page that needs no network.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { escapeHtml } from "../../render/page/html.ts";

const NOTE_STYLE =
  "position:fixed;inset:auto 0 0;z-index:9;margin:0;padding:6px 12px;background:#ffe9a8;color:#000;font:14px/1.4 system-ui,sans-serif";

/** `note` stands along the foot of the page. */
export function flamePage(title: string, profile: object, note?: string): string {
  const release = join(dirname(createRequire(import.meta.url).resolve("speedscope/package.json")), "dist/release");
  const read = (name: string): Buffer => readFileSync(join(release, name));
  const linked = (pattern: RegExp): string => read(pattern.exec(read("index.html").toString())?.[1] ?? "").toString();
  const style = linked(/href="([^"]+\.css)"/).replace(
    /url\("?([^")]+\.woff2)"?\)/g,
    (_, font) => `url(data:font/woff2;base64,${read(font).toString("base64")})`,
  );
  // In base64, no function's name can end the script.
  const data = Buffer.from(JSON.stringify(profile)).toString("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<link rel="icon" href="data:,">
<title>${escapeHtml(title)}</title>
<style>${style}</style>
</head>
<body>
${note === undefined ? "" : `<p style="${NOTE_STYLE}">${escapeHtml(note)}</p>`}
<script>
location.hash = "localProfilePath=x&view=left-heavy";
// speedscope would now fetch that path as a script. The profile is handed to it below instead.
document.head.appendChild = (node) => (node.src ? node : Node.prototype.appendChild.call(document.head, node));
</script>
<script>${linked(/<script src="([^"]+)"/).replaceAll("</script", "<\\/script")}</script>
<script>addEventListener("load", () => speedscope.loadFileFromBase64("profile.speedscope.json", "${data}"));</script>
</body>
</html>
`;
}
