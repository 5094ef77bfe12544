/** Decodes requests within limits on memory and time, and encodes responses without copying their records. */
@NullMarked
package io.tarry.protocol.codec;

import org.jspecify.annotations.NullMarked;
