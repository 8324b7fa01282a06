import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../src/windrow/studio/static",
    emptyOutDir: true,
    chunkSizeWarningLimit: 700,
    license: { fileName: "licenses.md" },
  },
});
