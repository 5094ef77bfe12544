/** The handlers of the APIs that only administrative tools use. */
@NullMarked
package io.tarry.protocol.api.admin;

import org.jspecify.annotations.NullMarked;
