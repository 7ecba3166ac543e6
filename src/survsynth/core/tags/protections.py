"""Tags of the protections, and of the generators that can give a guarantee."""

TAGS = {
    "privbayes": "survsynth.generators.baselines.privbayes:PrivBayes",
    "guarantee": "survsynth.privacy.protection:Guarantee",
    "guard": "survsynth.privacy.protection:Guard",
}
