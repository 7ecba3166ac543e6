# A public dictionary for cohort.csv. Its bounds and levels are common knowledge, and were not read off the rows.
public: true
time: days
event: status
censored: 0
columns:
  age: {type: integer, min: 18, max: 100}
  sex: {type: category, levels: [F, M]}
  stage: {type: category, levels: [I, II, III]}
  bmi: {type: number, min: 12, max: 60, decimals: 1, gaps: true}
  marker: {type: number, min: 0, max: 200, decimals: 2, scale: log}
  days: {type: integer, min: 0, max: 3650}
  status: {type: category, levels: [0, 1, 2]}
