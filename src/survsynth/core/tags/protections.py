"""Tags of the protections, and of the generators that can give a guarantee."""

TAGS = {
    "privbayes": "survsynth.generators.baselines.privbayes:PrivBayes",
    "private": "survsynth.generators.private.assembly:Private",
    "private-cells": "survsynth.generators.private.cells:Cells",
    "private-copula": "survsynth.generators.private.copula:Copula",
    "private-hazards": "survsynth.generators.private.hazards:Hazards",
    "private-term": "survsynth.generators.private.terms:Term",
    "guarantee": "survsynth.privacy.protection:Guarantee",
    "guard": "survsynth.privacy.protection:Guard",
}
