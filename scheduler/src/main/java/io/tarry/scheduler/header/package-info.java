/** The delay headers: what a producer may write, and what a consumer then reads. */
@NullMarked
package io.tarry.scheduler.header;

import org.jspecify.annotations.NullMarked;
