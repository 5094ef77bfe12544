/** The handlers of the APIs that only an administrator's tools send. */
@NullMarked
package io.tarry.protocol.api.admin;

import org.jspecify.annotations.NullMarked;
