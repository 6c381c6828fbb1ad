// The blocks arrive in R0 to R3, and the count stays in R4.
TEXT ·call(SB), $16-40
	MOVD blocks+8(FP), R5
	MOVD 0(R5), R0
	MOVD 24(R5), R1
	MOVD 48(R5), R2
	MOVD 72(R5), R3
	MOVD count+16(FP), R4
	MOVD entry+0(FP), R5
	CALL (R5)
	MOVD R4, ret+32(FP)
	RET
