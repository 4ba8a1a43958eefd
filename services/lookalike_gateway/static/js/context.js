// What the gateway wrote into the page. Another collection is another page load.

export const { collection, wordsDescriptor, mayWrite, imageExtensions, limits } = JSON.parse(
  document.body.dataset.context,
);
