// What the gateway wrote into the page. Another collection is another page load.

/**
 * @type {{
 *   collection: Api["CollectionInfo"],
 *   pages: Record<string, string>,
 *   wordsDescriptor: string | null,
 *   mayWrite: boolean,
 *   isOwner: boolean,
 *   seesAll: boolean,
 *   limits: Record<"fileBytes" | "pageSize" | "searchOffset" | "tagLength", number>,
 * }}
 */
const context = JSON.parse(document.body.dataset.context ?? "");

export const { collection, pages, wordsDescriptor, mayWrite, isOwner, seesAll, limits } = context;
