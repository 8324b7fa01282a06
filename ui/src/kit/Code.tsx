import { lazy, Suspense } from "react";
import type { CodeProps } from "./CodeMirror";

const CodeMirror = lazy(() => import("./CodeMirror"));

/** A code editor. Its library is loaded on first use. */
export const Code = (props: CodeProps) => (
  <Suspense fallback={<div className={`code ${props.language}`} />}>
    <CodeMirror {...props} />
  </Suspense>
);
