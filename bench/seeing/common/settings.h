// Six constants of four values each, so a full grid has 4,096 settings.
#pragma once

#define SHORT_ORDER 1 /* tune 0..3 */
#define LONG_ORDER 6  /* tune 3..6 */
#define SHORT_RATE 5  /* tune 2..5 */
#define LONG_RATE 4   /* tune 1..4 */
#define LONG_SHARE 2  /* tune 1..4 */
#define TRUST_AFTER 2 /* tune 0..3 */
