/* faults.h: the storm. Each seed draws a few kinds of fault, so that no kind always hides behind the others. */
#pragma once

void faults_begin(void);
