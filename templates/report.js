// What a browser adds to the page. Everything can be read without it.

import { answerQuestions } from "./charts.js";
import { followSections } from "./contents.js";
import { addExplorer } from "./explorer.js";
import { addSwitches } from "./legends.js";
import { makeSortable, signWhenCut } from "./tables.js";

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".scroll").forEach(signWhenCut);
document.querySelectorAll(".legend").forEach(addSwitches);
document.querySelectorAll(".canvas").forEach(answerQuestions);
document.querySelectorAll("template.explorer").forEach(addExplorer);
document.querySelectorAll("nav").forEach(followSections);
