// One page that needs nothing else: no script, no font, no network.
import { readFile } from "node:fs/promises";
import { type Block, type Document, NOTE_LABELS, safeHref, type Table } from "./document.ts";

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A longer cell may wrap. */
const SHORT_CELL = 24;

function tableHtml({ columns, rows, verdicts }: Table): string {
  const classOf = (cell: string, at: number, verdict?: string | null): string => {
    if (columns[at]?.align === "right") return "number";
    if (verdicts && at === columns.length - 1) return `verdict ${verdict ?? ""}`;
    return cell.length > SHORT_CELL ? "long" : "";
  };
  const line = (cells: string[], tag: string, verdict?: string | null): string => {
    const html = cells.map((cell, at) => `<${tag} class="${classOf(cell, at, verdict)}">${escapeHtml(cell)}</${tag}>`);
    return `<tr>${html.join("").replaceAll(' class=""', "")}</tr>`;
  };
  const titles = columns.map(({ title }) => title);
  const body = rows.map((row, at) => line(row, "td", verdicts?.[at])).join("\n");
  return `<div class="wide"><table><thead>${line(titles, "th")}</thead><tbody>\n${body}\n</tbody></table></div>`;
}

async function blockHtml(block: Block): Promise<string> {
  switch (block.type) {
    case "heading":
      return `<h2>${escapeHtml(block.text)}</h2>`;
    case "text":
    case "caption":
      return `<p>${escapeHtml(block.text)}</p>`;
    case "note":
      return `<p class="note ${block.level}"><b>${NOTE_LABELS[block.level]}</b> ${escapeHtml(block.text)}</p>`;
    case "code":
      return `<pre>${escapeHtml(block.text)}</pre>`;
    case "link":
      return `<p><a href="${escapeHtml(safeHref(block.href))}">${escapeHtml(block.text)}</a></p>`;
    case "table":
      return tableHtml(block);
    case "chart": {
      // The charting library takes longer to load than most tools take to run.
      const { drawChart } = await import("./chart.ts");
      const { svg, legend } = drawChart(block.chart);
      const keys = legend.map(({ swatch, name }) => `<span>${swatch}${escapeHtml(name)}</span>`).join("");
      const caption = `<figcaption>${escapeHtml(block.title)}</figcaption>`;
      return `<figure class="${block.chart.form}">${caption}<div class="legend">${keys}</div>${svg}</figure>`;
    }
  }
}

export async function toPage({ title, blocks, refreshSeconds }: Document): Promise<string> {
  const style = await readFile(new URL("./page.css", import.meta.url), "utf8");
  const body = await Promise.all(blocks.map(blockHtml));
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
${refreshSeconds ? `<meta http-equiv="refresh" content="${refreshSeconds}">` : ""}
<link rel="icon" href="data:,">
<title>${escapeHtml(title)}</title>
<style>${style}</style>
</head>
<body>
<main>
<h1>${escapeHtml(title)}</h1>
${body.join("\n")}
</main>
</body>
</html>
`;
}
