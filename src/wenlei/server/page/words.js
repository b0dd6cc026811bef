// Everything that the page says, as [Chinese, English].

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const WORDS = {
  otherLanguage: ["English", "中文"],
  about: [
    (labels, texts) => `${number(labels)} 个类别 · 由 ${number(texts)} 条文本训练`,
    (labels, texts) => `${counted(labels, "label")} · trained on ${counted(texts, "text")}`,
  ],
  accuracy: [(share) => ` · 估计准确率 ${share}`, (share) => ` · about ${share} right`],
  textTab: ["试一段文字", "Try a text"],
  sheetTab: ["标注表格", "Label a spreadsheet"],

  entryTitle: ["文字", "Text"],
  entryHint: ["在这里输入或粘贴一段文字", "Type or paste a text here"],
  answerTitle: ["分类结果", "Answer"],
  waiting: ["输入文字后，这里会显示类别、把握和依据。", "The label, the confidence and the evidence appear here as you type."],
  sure: [(share) => `把握 ${share}`, (share) => `${share} sure`],
  "empty text": ["没有文字", "There is no text"],
  "no known term": ["无法判断：模型不认识其中任何字词", "No answer: the model knows nothing in this text"],
  "low confidence": ["把握不足，不作判断", "No answer: the model is not sure enough"],
  noLabel: ["不属于任何类别", "None of the labels"],
  why: [(label) => `“${label}”的依据`, (label) => `Evidence for “${label}”`],
  speaksFor: ["支持", "for"],
  speaksAgainst: ["反对", "against"],
  darker: ["颜色越深，影响越大", "Stronger colour, more weight"],

  drop: ["把表格拖到这里，或点击选择文件", "Drop a spreadsheet here, or click to choose one"],
  another: [(name) => `${name}（点击或拖入可更换）`, (name) => `${name} (click or drop to change)`],
  dropHint: [
    "支持 Excel、CSV、文本等格式，最大 64 MB。文件用完即删，不会留在服务器上。",
    "Excel, CSV, plain text and more, up to 64 MB. The server keeps no copy.",
  ],
  working: ["正在处理，请稍候…", "Working…"],
  choose_text: ["要分类的文字在哪一列？", "Which column holds the text?"],
  choose_sheet: ["要标注哪个工作表？", "Which sheet should be labelled?"],
  labelled: [(rows) => `已标注 ${number(rows)} 行`, (rows) => `${counted(rows, "row")} labelled`],
  textColumn: ["文字所在的列", "Text column"],
  unanswered: ["（没有类别）", "(no label)"],
  others: [(labels) => `（其余 ${number(labels)} 个类别）`, (labels) => `(${counted(labels, "other label")})`],
  downloadExcel: ["下载标注结果（Excel）", "Download labelled (Excel)"],
  downloadCsv: ["CSV", "CSV"],
  labelledName: ["已标注", "labelled"],

  reviewTitle: ["核对最没把握的行", "Check the least confident rows"],
  progress: [
    (done, rows, changed) => `已核对 ${done} / ${rows} 行，改正 ${changed} 行。` + (done < rows ? "随时可以停下。" : "全部完成。"),
    (done, rows, changed) =>
      `${done} of ${rows} checked, ${changed} changed. ` + (done < rows ? "Stop whenever you like." : "All done."),
  ],
  save: [(rows) => `下载核对结果（${rows}）`, (rows) => `Download corrections (${rows})`],
  row: [(row) => `第 ${number(row)} 行 · `, (row) => `Row ${number(row)} · `],
  modelSays: [(answer) => `模型的判断：${answer}`, (answer) => `The model says: ${answer}`],
  searchHint: ["按 / 查找其他类别，或输入新类别", "Press / to find another label, or to type a new one"],
  newLabel: ["新类别", "new label"],
  confirm: ["确认", "Confirm"],
  previous: ["上一行", "Previous"],
  next: ["跳过", "Skip"],
  undo: ["撤销", "Undo"],
  keysOne: ["按数字键选择正确的类别，会自动进入下一行。", "Press the number of the right label; the next row follows."],
  keysSeveral: ["按数字键勾选或取消类别，再按 Enter 确认。", "Press numbers to turn labels on or off, then Enter."],
  handOver: [
    "核对结果是单独的文件，不会写入上面的标注结果。把它交给维护模型的同事，即可改进模型：",
    "Corrections are a file of their own, and do not change the download above. Whoever looks after the model can teach it with:",
  ],

  tokenTitle: ["请输入访问口令", "Enter the access token"],
  tokenHint: ["口令可向启动这项服务的同事索取。", "Whoever started this service has it."],
  wrongToken: ["口令不对，请重试。", "That token is wrong. Try again."],
  open: ["进入", "Open"],
  unreachable: ["连接不上服务，请确认它仍在运行。", "The service cannot be reached. Check that it is still running."],
  refused: ["未能完成。", "That did not work."],
  unreadable: ["读不到这个文件：它可能已被修改或移动，请重新选择。", "The file has changed or moved. Choose it again."],
};

let language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");
const painters = [];

export function say(key, ...values) {
  const words = WORDS[key]?.[language === "en" ? 1 : 0] ?? key;
  return typeof words === "function" ? words(...values) : words;
}

/** Call `paint` now, and whenever the language changes. */
export function inEachLanguage(paint) {
  painters.push(paint);
  paint();
}

export function switchLanguage() {
  language = language === "en" ? "zh-CN" : "en";
  localStorage.setItem("language", language);
  for (const paint of painters) paint();
}

inEachLanguage(() => {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-hint]")) node.placeholder = node.ariaLabel = say(node.dataset.hint);
});
