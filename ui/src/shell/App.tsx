import { useQuery } from "@tanstack/react-query";
import { KeyRound, Languages, SunMoon, Unplug } from "lucide-react";
import { ApiError, workspaceQuery } from "../api/client";
import { Home } from "../home/Home";
import { IconButton } from "../kit/Button";
import { Remarks } from "../kit/Remarks";
import { Empty } from "../kit/States";
import { Toasts } from "../kit/toast";
import { LostContact } from "./LostContact";
import { switchLanguage, t } from "./language";
import { link, useRoute } from "./route";
import { screens } from "./screens";

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

export function App() {
  const { screen, query } = useRoute();
  const { error, data } = useQuery(workspaceQuery);
  const View = screens[screen]?.view ?? Home;
  const current = screens[screen]?.nav ? screen : (screens[screen]?.under ?? "");
  if (error instanceof ApiError && error.status === 401)
    return (
      <Empty icon={KeyRound} title={t("This link has expired", "此链接已失效")}>
        {error.message}
      </Empty>
    );
  if (error && !data) return <Empty icon={Unplug} title={error.message} />;
  return (
    <div className="app">
      <nav className="rail">
        <img src="/icon.svg" alt="Windrow" width={30} height={30} />
        {Object.entries(screens).map(
          ([name, { nav }]) =>
            nav && (
              <a key={name} href={link(name)} aria-current={name === current ? "page" : undefined}>
                <nav.icon size={19} />
                {nav.label}
              </a>
            ),
        )}
        <span className="grow" />
        <IconButton icon={Languages} label={t("中文", "English")} onClick={switchLanguage} />
        <IconButton icon={SunMoon} label={t("Light or dark", "切换深浅色")} onClick={switchTheme} />
      </nav>
      <View query={query} />
      <LostContact />
      <Remarks />
      <Toasts />
    </div>
  );
}
