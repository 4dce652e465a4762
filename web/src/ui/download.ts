export function download(name: string, href: string) {
  Object.assign(document.createElement('a'), { download: name, href }).click();
}

export function downloadText(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text]));
  download(name, href);
  URL.revokeObjectURL(href);
}
