/** Small helpers that handlers in several packages share. */
@NullMarked
package io.tarry.protocol.api.support;

import org.jspecify.annotations.NullMarked;
