/** The handlers for consumer groups and committed offsets. They translate between versions, and decide nothing. */
@NullMarked
package io.tarry.protocol.api.group;

import org.jspecify.annotations.NullMarked;
