import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/client";
import { App } from "./shell/App";
import { language } from "./shell/language";
import "./styles/base.css";
import "./styles/kit.css";
import "./styles/screens.css";
import "./styles/editor.css";
import "./styles/data.css";
import "./styles/jobs.css";
import "./styles/canvas.css";

document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
