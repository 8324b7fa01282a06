import { api, type Chosen, got, query, type Schemas, upload } from "../api/client";
import { remark } from "../kit/Remarks";
import { go } from "../shell/route";

const create = (body: Schemas["Start"]) => got(api.POST("/api/flows", { body }));

export async function start(body: Schemas["Start"]) {
  const { path, remarks, is_job } = await create(body);
  remark(remarks);
  go(is_job ? "job" : "flow", { path });
}

/** Another tool's project is not started yet: the answer is what to ask first. */
async function startFromPath(value: string) {
  return (await got(api.GET("/api/flows/questions", query({ value })))) ?? start({ kind: "file", value });
}

export async function startFromFiles(chosen: Chosen[]) {
  if (chosen.length) return startFromPath((await upload(chosen)).path);
}

// As Windows copies a path, it is in quotes.
const LOCAL_PATH = /^\s*"?((?:[a-z]:[\\/]|\\\\|\/(?!\/)).*?)"?\s*$/i;

export const isCurl = (text: string) => /^\s*curl(\.exe)?\s/i.test(text);

/** A flow that fetches the page and extracts its main list, named after the page. */
export async function startFromUrl(url: string) {
  if (isCurl(url)) return start({ kind: "curl", value: url });
  const local = LOCAL_PATH.exec(url)?.[1];
  if (local) return startFromPath(local);
  let { path: flow, version } = await create({ kind: "url", value: url });
  try {
    const page = (await got(api.POST("/api/preview", { body: { flow } }))).table?.pages[0];
    if (!page) return;
    const found = await got(api.GET("/api/page/lists", query({ flow, page: [page] })));
    if (found.asks_for_login) return;
    const steps = found.has_main && found.lists[0]?.steps;
    const edits = steps ? [{ op: "insert" as const, at: 2, steps }] : [];
    await got(api.PATCH("/api/flow", { ...query({ flow }), body: { version, edits } }));
    const title = found.title.split(/\s*(?:[|｜_–—]| - |第\s*\d+\s*页)/)[0]?.slice(0, 30);
    if (title) flow = (await got(api.POST("/api/flow/name", { ...query({ flow }), body: { title } }))).path;
  } finally {
    go("flow", { path: flow });
  }
}
