/** The handlers that create, delete and describe topics, and describe the cluster. */
@NullMarked
package io.tarry.protocol.api.topic;

import org.jspecify.annotations.NullMarked;
