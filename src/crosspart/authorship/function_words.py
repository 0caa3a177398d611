"""164 function words for each language.

The paper does not list its own, so these are model-written. Their order is that of the features.
"""

_ARABIC = """
في من على إلى عن مع حتى منذ عند لدى بين فوق تحت وراء خلف قبل بعد دون حول نحو خلال
و أو أم ثم بل لكن إما أما إذ إذا إن أن كأن لأن لو لولا كي لكي لعل ليت إنما كما لما
حيث حين بينما كلما
لا لم لن ما ليس غير إلا سوى قد لقد سوف هل كيف أين متى لماذا كم أي ماذا يا نعم
أنا نحن أنت أنتم هو هي هما هم هذا هذه هذان هؤلاء ذلك تلك أولئك هنا هناك كذلك هكذا كذا
الذي التي الذين كل بعض جميع كلا مثل أيضا فقط جدا معا أبدا ربما إذن حينئذ الآن
كان كانت كانوا يكون تكون صار أصبح
له لها لهم لك لي لنا به بها بهم فيه فيها فيهم منه منها منهم عليه عليها عليهم إليه إليها عنه عنها معه
أنه أنها إنه لأنه فإن فإنه فإذا فلا فلما فقد فهو وإن وأن وإذا ولا ولم وما وقد وهو وهي ومن وفي وأما
بما مما فيما بذلك لذلك
"""
_ENGLISH = """
the a an this that these those some any no every each either neither both all such another other
much many more most few less several
i me my myself we us our you your he him his himself she her herself it its itself they
them their themselves one who whom whose which what whatever
of in to for with on at by from up about into over after under between through during before without
within among against upon towards across behind beyond above below off out down near since until
and or but nor so yet if because although though while whilst unless whether than as when where why
how whereas
be am is are was were been being have has had having do does did will would shall should can could
may might must ought
not never always often also only very too even still just then there here now thus therefore however
perhaps rather quite indeed again ever almost already
"""
FUNCTION_WORDS = {"arabic": tuple(_ARABIC.split()), "english": tuple(_ENGLISH.split())}
