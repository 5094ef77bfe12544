/** An on-disk map from hashes to positions in the log. Its heap use does not grow with its size. */
@NullMarked
package io.tarry.store.hash;

import org.jspecify.annotations.NullMarked;
