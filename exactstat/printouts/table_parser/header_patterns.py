"""What headings, row labels and the labels of statistics mean, however a program or a person spells them.

Each pattern is matched against a folded phrase: lower case, with no spaces or punctuation.
"""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

from exactstat.relations.statistics import EFFECT_SIZES


class ColumnType(Enum):
    """What a column, or a labelled statistic, holds."""

    DF = "df"
    ADJUSTED_DF = "adjusted df"
    SS = "SS"
    SEQUENTIAL_SS = "sequential SS"
    ADJUSTED_SS = "adjusted SS"
    MS = "MS"
    F = "F"
    P = "p"
    CRITICAL_F = "critical F"
    NUMERATOR_DF = "numerator df"
    DENOMINATOR_DF = "denominator df"
    ETA_SQUARED = "η²"
    PARTIAL_ETA_SQUARED = "partial η²"
    OMEGA_SQUARED = "ω²"
    CONTRIBUTION = "share"
    RESIDUAL_DF = "residual df"
    RESIDUAL_SS = "RSS"

    ESTIMATE = "estimate"
    DIFFERENCE = "difference"
    BETA = "β"
    FITTED = "fitted value"
    SE = "SE"
    T = "t"
    Z = "z"
    LOWER = "lower limit"
    UPPER = "upper limit"
    INTERVAL = "interval"
    ESTIMATE_WITH_SE = "estimate (SE)"
    MEAN_WITH_SD = "mean (SD)"
    COLLINEARITY = "VIF"

    N = "n"
    SUM = "sum"
    MEAN = "mean"
    SD = "SD"
    VARIANCE = "variance"

    S = "s"
    POOLED_SD = "pooled SD"
    R = "R"
    R_SQUARED = "R²"
    ADJUSTED_R_SQUARED = "adjusted R²"
    MODEL_DF = "model df"
    VARIATION = "coefficient of variation"
    LOG_LIKELIHOOD = "log-likelihood"
    AIC = "AIC"
    BIC = "BIC"

    R_SQUARED_CHANGE = "change in R²"
    F_CHANGE = "F of the change"
    P_CHANGE = "p of the change"
    CHANGE_DF = "df of the change"
    CHANGE_ERROR_DF = "error df of the change"

    OTHER = "other"


class RowRole(Enum):
    """What a row is."""

    TERM = auto()
    MODEL = auto()
    ERROR = auto()
    TOTAL = auto()
    INTERCEPT = auto()
    LACK_OF_FIT = auto()
    PURE_ERROR = auto()
    SUBTOTAL = auto()


@lru_cache(maxsize=4096)
def fold_phrase(phrase: str) -> str:
    phrase = unicodedata.normalize("NFKD", phrase.replace("R̄", "adjR")).casefold()
    return re.sub(r"[^\w%>]|_", "", phrase)


class PatternTable[Result]:
    def __init__(self, *entries: tuple[Result, str]) -> None:
        self._results = [sense for sense, _ in entries]
        self._pattern = re.compile(
            "|".join(f"(?P<_{index}>{words})" for index, (_, words) in enumerate(entries))
        )

    def __call__(self, phrase: str) -> Result | None:
        match = self._pattern.fullmatch(fold_phrase(phrase)) if len(phrase) < 100 else None
        return None if match is None else self._results[int(str(match.lastgroup)[1:])]


_SS = r"(?:ss|ssq|sums?(?:of)?(?:sq|sqs|squares?)|squares)"
_DF = r"(?:df|dof|ν|deg(?:rees?)?(?:of)?freedom)"
_MS = r"(?:ms|mss|meansq|meansquares?|meanss|meansumofsquares|square)"
_R2 = r"(?:r2|rsq|rsqr|rsquared?)"
_ADJUSTED = r"adj(?:usted)?"
_SE = r"(?:se|stderr(?:or)?|standarderr(?:or)?|sterr(?:or)?)"
_ESTIMATE = r"(?:coef+|coefficients?|estimates?|est|b[ijk]?)"
_BETA = r"(?:β|beta)(?:hat)?[ijk]?"
_LEVEL = r"(?:\d{2,3}%?)"
_ALPHA = r"(?:0?0\d{1,2}|\d{1,2}%)"
_CRITICAL = r"(?:crit(?:ical)?(?:value)?|tab(?:le|ulated)?)"
_LIMIT = rf"(?:bound|limit|cl|ci)?{_LEVEL}?"
_CI = r"(?:ci|cl|conf(?:idence)?(?:int(?:erval)?|limits?)?|interval)"
_P = (
    r"(?:p|pval(?:ue)?|prob(?:ability)?|(?:p|pr|prob)>?[ftz]|fpr|punc"
    r"|sig(?:nificance)?(?:f|off|level|2tailed)?)"
)
_OTHER_KIND = (
    r"(?:pseudo|pred(?:icted)?|partial|marginal|conditional|within|between|overall|δ|delta|changein"
    r"|snell|nagelkerke|mcfaddens?)"
)

_FIT = (
    (
        ColumnType.ADJUSTED_R_SQUARED,
        rf"{_ADJUSTED}{_R2}(?:uncent(?:er|r)ed)?%?|{_R2}(?:{_ADJUSTED}|a)%?|r(?:a|adj)2",
    ),
    (
        ColumnType.R_SQUARED,
        rf"(?:multiple|uncent(?:er|r)ed)?{_R2}(?:uncent(?:er|r)ed)?%?|coefficientofdetermination",
    ),
    (ColumnType.R, r"multipler|r"),
    (
        ColumnType.S,
        rf"s|rootmse|rootmeansquarederror|rootmeansquareerror|residual(?:{_SE}|sd|standarddeviation)s?"
        rf"|{_SE}of(?:the)?(?:est(?:imate)?|regression)",
    ),
    (ColumnType.VARIATION, r"coeffvar|cv"),
    (ColumnType.R_SQUARED_CHANGE, rf"{_R2}change|(?:δ|delta|changein){_R2}"),
    (ColumnType.F_CHANGE, r"fchange|(?:δ|delta)f"),
    (ColumnType.P_CHANGE, r"sigfchange"),
    (ColumnType.OTHER, rf"\w{{0,20}}{_OTHER_KIND}(?:{_ADJUSTED})?{_R2}|{_R2}pred"),
    (ColumnType.OTHER, r"aicc?|bic|press|durbinwatson|loglik(?:elihood)?|(?:prob)?omnibus|skew|kurtosis"),
    (ColumnType.OTHER, r"jarqueberajb|probjb|condno"),
)

match_heading = PatternTable(
    (ColumnType.SEQUENTIAL_SS, rf"(?:seq(?:uential)?|type(?:i|1)){_SS}"),
    (ColumnType.ADJUSTED_SS, rf"(?:{_ADJUSTED}|partial|type(?:ii|iii|iv|2|3)){_SS}"),
    (ColumnType.SS, rf"{_SS}|ssdiff|extra{_SS}"),
    (ColumnType.MS, rf"(?:{_ADJUSTED}|seq)?{_MS}"),
    (ColumnType.NUMERATOR_DF, r"df1|ddof1|numdf|dfn|dfnum|hypothesisdf"),
    (ColumnType.DENOMINATOR_DF, r"df2|ddof2|dendf|dfd|dfden|errordf"),
    (ColumnType.RESIDUAL_DF, r"res(?:id(?:ual)?)?df|dfres(?:id(?:ual)?)?"),
    (ColumnType.RESIDUAL_SS, r"rss|ssr|sse|res(?:id(?:ual)?)?ss|errorss"),
    (ColumnType.DF, rf"{_DF}|dfdiff|extradf"),
    (ColumnType.ADJUSTED_DF, rf"{_ADJUSTED}{_DF}|{_DF}{_ADJUSTED}"),
    (ColumnType.CRITICAL_F, rf"f{_CRITICAL}{_ALPHA}?|critical(?:f|value)|f{_ALPHA}"),
    (ColumnType.F, r"f(?:value|ratio|stat(?:istic)?|obs|cal(?:c|culated)?|0|dfndfd)?|approxf"),
    (ColumnType.F, r"vr|varianceratio"),
    (ColumnType.P, _P),
    (ColumnType.OTHER, rf"{_ADJUSTED}{_P}|p(?:{_ADJUSTED}|tukey|bonf(?:erroni)?|holm|scheffe)"),
    (ColumnType.OTHER, r"(?:p|pr|prob)>chi(?:sq|2)?"),
    *((ColumnType(size.label), size.header_pattern) for size in EFFECT_SIZES),
    (ColumnType.CONTRIBUTION, r"contribution"),
    (ColumnType.BETA, rf"{_BETA}|(?:std|standardi[sz]ed)(?:beta|β|coef+|coefficients?|estimate)"),
    (ColumnType.ESTIMATE, rf"(?:parameter|unstandardi[sz]ed)?{_ESTIMATE}|value"),
    (ColumnType.DIFFERENCE, r"(?:mean)?diff(?:erence)?(?:(?:of|in|between)means|ij)?"),
    (ColumnType.SE, rf"(?:robust)?{_SE}(?:of)?(?:{_ESTIMATE}|{_BETA}|mean|difference)?|error|sb[ijk]?"),
    (ColumnType.ESTIMATE_WITH_SE, rf"{_ESTIMATE}{_SE}"),
    (ColumnType.MEAN_WITH_SD, r"(?:m|mean)sd"),
    (ColumnType.T, r"t(?:value|ratio|stat(?:istic)?|obs|cal(?:c|culated)?|[0ijk])?|statistic"),
    (ColumnType.Z, r"z|z(?:value|ratio|stat(?:istic)?)"),
    (ColumnType.LOWER, rf"{_LEVEL}?(?:lower|lwr|ll|lcl|conflow|cilow(?:er)?){_LIMIT}"),
    (ColumnType.LOWER, r"0025|005|0005|(?:ci)?25%"),
    (ColumnType.FITTED, r"fit|emmean|lsmean"),
    (ColumnType.UPPER, rf"{_LEVEL}?(?:upper|upr|ul|ucl|confhigh|cihigh|ciupper){_LIMIT}"),
    (ColumnType.UPPER, r"0975|095|0995|(?:ci)?975%"),
    (ColumnType.INTERVAL, rf"{_LEVEL}?{_CI}{_LEVEL}?(?:for(?:b|mean))?"),
    (ColumnType.COLLINEARITY, r"vif|tolerance|varianceinflation"),
    (ColumnType.N, r"n|ni|nj|count|size|samplesize|obs|freq"),
    (ColumnType.SUM, r"sum|total"),
    (ColumnType.MEAN, r"mean|average|m|samplemean|dependentmean"),
    (ColumnType.SD, r"sd|stdev|stddev(?:iation)?|standarddeviation|std"),
    (ColumnType.VARIANCE, r"(?:sample)?variance|var|s2"),
    *_FIT,
)  # fmt: skip

match_statistic = PatternTable(
    (ColumnType.LOG_LIKELIHOOD, r"loglikelihood"),
    (ColumnType.AIC, r"aic"),
    (ColumnType.BIC, r"bic"),
    *_FIT,
    (ColumnType.POOLED_SD, r"pooled(?:stdev|sd|standarddeviation)"),
    (ColumnType.SE, r"standarderror"),
    (
        ColumnType.N,
        r"n|(?:(?:no|num(?:ber)?)(?:of)?)?obs(?:ervations)?(?:used)?|observationsorsumwgts|samplesize",
    ),
    (ColumnType.RESIDUAL_DF, rf"dfresiduals?|(?:residual|error){_DF}|dfe"),
    (ColumnType.RESIDUAL_SS, r"sumsquaredresid(?:uals)?"),
    (ColumnType.MODEL_DF, r"dfmodel|modeldf"),
    (ColumnType.F, r"(?:overall)?f(?:stat(?:istic)?)?(?:vsconstantmodel)?"),
    (ColumnType.P, r"p|pvaluef?|prob>f|probfstatistic|significancef"),
    (ColumnType.MEAN, r"dependentmean|meanofresponse|meandependentvar"),
)

match_role = PatternTable(
    (
        RowRole.TOTAL,
        r"(?:(?:un)?corrected|c|cor|adj(?:usted)?|grand)?totals?"
        r"(?:(?:un)?corr(?:ected)?|(?:un)?cent(?:er|r)ed|variation|sst|t)?",
    ),
    (RowRole.LACK_OF_FIT, r"lackoffit|lof"),
    (RowRole.PURE_ERROR, r"pureerror"),
    (
        RowRole.ERROR,
        r"(?:total|experimental|random|sampling|pooled|wholeplot|mainplot|subplot|splitplot)?"
        r"(?:errors?|resid(?:uals?)?)\w{0,40}|within\w{0,40}|unexplained|remainder|\w{0,30}(?:error|residuals?)",
    ),
    (RowRole.MODEL, r"(?:corrected|full|overall)?model|(?:dueto)?regression(?:model|ssr)?|explained"),
    (RowRole.INTERCEPT, r"intercept|const(?:ant)?|cons|[bβ]0|beta0|(?:grand)?mean"),
    (RowRole.SUBTOTAL, r"\dwayinteractions?|maineffects|subtotal|cells|covariates"),
)  # fmt: skip

# Headings that only a program prints. Its conventions are then known: p is two-sided, and t is exact.
PROGRAM_HEADINGS = re.compile(r"(?:p|pr|prob)>[ftz]|tstat|secoef|sig")
R_HEADINGS = re.compile(r"pr>[ftz]")
SAS_COUNT = re.compile(r"numberofobservationsused")

CROSSING = re.compile(r"\s*[:*#×]\s*| [xX] | by ")
# What treatments are given to. Its interaction with a treatment serves as that treatment's error.
UNITS = re.compile(r"(?i:subj\w*|participants?|blocks?|reps?|replicat\w+)|Ss?")
STRATUM = re.compile(r"(between|within)(?:subjects?|ss?|people|persons|participants)")

SEQUENTIAL_TITLE = re.compile(r"type[ -]?(?:I|1)\b|sequential", re.IGNORECASE)
ADJUSTED_TITLE = re.compile(
    r"type[ -]?(?:II|III|IV|2|3)\b|typ=[23]|adjusted s|partial s|marginal", re.IGNORECASE
)

# Fits whose F is a Wald test, and is not read off sums of squares.
NOT_LEAST_SQUARES = re.compile(
    r"(?<!non)robust|\bHC[0-3]\b|\bHAC\b|cluster|newey|instrument|2SLS|fixed.effects|absorb|\bGLS\b|survey"
    r"|Total Sum of Squares:|pseudo.?R|logit|probit|poisson|\bMLE\b|\bIRLS\b",
    re.IGNORECASE,
)
# Tables whose p values and intervals do not come from the t and F distributions.
RESAMPLED = re.compile(
    r"bootstrap|percentile|profil(?:e|ing)|permut|monte carlo|adjusted p"
    r"|linear hypotheses|value adjustment: (?!none)",
    re.IGNORECASE,
)
# Designs in which an F may divide by another row than the error.
RANDOM_FACTORS = re.compile(
    r"random.(?:effect|factor)|\b(?:is|are|as) random\b|\brandom\s+\d|\(random\)"
    r"|mixed.(?:model|effect|design|anova)|split.plot|repeated.measure",
    re.IGNORECASE,
)
BACK_TRANSFORMED = re.compile(r"exp\(|back.?transform|response", re.IGNORECASE)
COVARIANCE = re.compile(r"ancova|analysis of covariance|\b(?:covariate|pre-?test|baseline)", re.IGNORECASE)
# Comparisons whose intervals lie evenly about their differences.
OF_MEANS = re.compile(r"mean|tukey|\b(?:lwr|[hl]sd)\b|fisher|bonferroni|scheff|games|dunnett", re.IGNORECASE)
UNCENTRED = re.compile(
    r"uncorrected|uncent(?:er|r)ed|no intercept|through the origin|noconstant", re.IGNORECASE
)

# A title that is part of a printout, and so does not start another one.
PART_TITLE = re.compile(
    r"(?:the)?(?:anova|analysisofvariance|coefficients|parameterestimates|(?:model|fit)?summary|summaryoffit"
    r"|regressionstatistics|(?:model)?fit|regressionequation|means|groups)(?:table)?"
)
NEW_PRINTOUT = re.compile(
    r"\s*(?:Call:|> |>>> |In \[|\. +[a-z/*]|SUMMARY OUTPUT|Anova: |Regression Analysis|One-way ANOVA"
    r"|The [A-Z]+ Procedure|General Linear Model|\w+ Regression Results|Error: "
    r"|\(?[a-z]\)\s|\d{1,2}[.)]\s+[A-Z]"
    r"|(?i:(?:model|table|exercise|example|question|problem|step)\s?[0-9A-Z]{1,3}\b|(?:full|reduced) model))"
)
_NAME = r"\S+(?: [-+*/] \S+)*"
RESPONSE = re.compile(
    rf"(?:Response|(?<!\. )Dependent Variable|Dep\. Variable):\s*({_NAME})|formula = ({_NAME}) ~"
)
