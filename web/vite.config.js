import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    // The server's Content-Security-Policy allows no inline script, and no font in a data: URL.
    modulePreload: { polyfill: false },
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    target: ['chrome123', 'firefox120', 'safari17.5'],
    reportCompressedSize: false,
    chunkSizeWarningLimit: 640,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
