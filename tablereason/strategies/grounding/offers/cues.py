"""The English words that call for each operation, as patterns over a question in lower case."""

from tablereason.tables.words import ORDINALS

_FUNCTION_WORDS = """a about according all also am among an and any appear appears are as at based
    be been being between both but by can chart compared could did do does during each ended find
    for from get give given had has have he her him his how i if in include included into is it its
    list listed made make many me much of on one only or our please respective respectively s she
    show shown so table tell than that the their them then there these they this those to up was we
    were what when where whether which who whom whose will with would you"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve"
COUNT_OF = {word: n for n, word in enumerate(_COUNTS.split())}
NUMBER_OF = COUNT_OF | ORDINALS

_HIGH = "high|larg|great|bigg|long|tall|heavi|wid|strong|deep|rich|busi|fast|bett|old|lat|new"
_HIGH += "|prici|steep|happi"
_LOW = "low|small|few|short|light|cheap|weak|narrow|slow|quick|young|earli|poor"
MORE, LESS = rf"(?:more|better|(?:{_HIGH})er)", rf"(?:less|worse|(?:{_LOW})er)"
_HOW_MANY = rf"(?<!by )how many(?! (?:times (?:{MORE}|{LESS}|as)|percent|thousand|[mb]illion))"
COUNTING = r"(?:^|(?<=the )|(?<=is )|(?<=what )|total )(?:number|count|amount) of"
_RISE = r"increase[ds]?|gr[eo]w(th|n)?|ris(e|en|ing)|rose|improve\w*|gain(ed)?|(go|went) up"
_FALL = r"decreas\w+|declin\w+|drop(ped)?|f[ae]ll(en)?|reduc(ed?|tion)|shr[aiu]nk|(go|went) down"
CUES = {
    "count": rf"({_HOW_MANY}|{COUNTING})( times)?|how often|^count",
    "distinct": r"different|distinct|unique",
    "sum": r"total|sum|combined|altogether|together|in all|overall|aggregate|cumulative"
    r"|adds? up|as a whole|across all",
    "average": r"average|mean",
    "median": r"median",
    "most": rf"(?<!at )most(?! recent)|best|top|max(imum)?|peak|({_HIGH})est|most recent(ly)?",
    "least": rf"(?<!at )least|worst|min(imum)?|({_LOW})est",
    "more": rf"(?<!or ){MORE}",
    "less": rf"(?<!or ){LESS}",
    "first": r"first|top|earliest",
    "last": r"last|bottom|latest|most recent(ly)?|final",
    "after": r"after|next|below|follow(s|ed|ing)?|behind|succeed(s|ed)?|under(neath)?",
    "before": r"before|previous|prior|above|preced(es?|ed|ing)|ahead",
    "same": r"same|as (many|much)|equal|tied?",
    "other": r"other( than)?|besides?|apart|aside|except|excluding|another|else|also",
    "not": r"not|never|no|without|none|zero|missing|blank|empty|non",
    "difference": (
        r"differ(ence)?|gap|by how (much|many)"
        rf"|how (much|many|far)( (?!times)\w+)? ({MORE}|{LESS}|apart|behind|ahead|over|under)"
        r"|how (long|many \w+)(?= .*\b(between(?! them)|after|before)\b)|exceed(ed)?|minus|range"
        r"|percentage points?"
    ),
    "change": rf"change[ds]?|{_RISE}|{_FALL}",
    "rise": _RISE,
    "fall": _FALL,
    "percent": r"percent(age)?|%|proportion|share|rate",
    "ratio": r"ratio|how many times|divided|fraction|per",
    # No offer does these, so they only ever stay unexplained.
    "unknown": r"mode|deviation|percentile|quartile|correlat\w+|trend|consecutive|weighted",
    "picture": (
        r"colou?r(s|ed)?|bold(ed)?|italics?|highlight(ed|s)?|shad(ed|ing)|underlined|font|icon"
        r"|logo|flag|photo(graph)?|arrow|corner|(bar|pie|line) (chart|graph)|figure|diagram"
    ),
}
QUARTER = r"(?:q|quarter) ([1-4])|([1-4]|first|second|third|fourth) quarter"
