/*
 * The calls of the first general operators, in the language that draw_by_recipe.c explains. This table is frozen: it
 * stays because pinned hashes rest on it, and any other operator's calls are drawn from the shapes that it declares.
 */
#pragma once

enum { IMAGES = 1, DENSE_INPUTS = 2, DENSE_RESULTS = 4, NO_SIGNS = 8, LARGER = 16 };

typedef struct {
    const char *names, *words;
    unsigned traits;
} Recipe;

static const Recipe RECIPES[] = {
    {"DivMod", "n,A A 0:2", 0},
    {"DivMods", "n,A 3 0:2", 0},
    {"Lerp", "n,A A n,1", 0},
    {"PowTensorScalar", "n,A 0:4", 0},
    {"SWhere", "n,1/B n,A A", 0},
    {"InplaceMaskedFillScalar", "n,A A/B 3", 0},
    {"InplaceMaskedFillTensor", "n,A n,A/B .", 0},
    {"Hardtanh", "n,A 0 1", 0},
    {"SwiGlu", "n,2A,b 1", 0},
    {"GeGluV3", "n,2A -1 0:1 0:1", 0},
    {"EluBackward", "n,A 1.5 0.75 2 0:1 n,A", 0},
    {"InplaceFillTensor", "n,A 1", 0},
    {"Arange", "-3 n 1", 0},
    {"Linspace", "-3 A n", 0},
    {"Eye", "n a", 0},

    {"ForeachAddListV2 ForeachLerpScalar", "n,A+b+. n,A+b+. 2.5", 0},
    {"ForeachAddScalarV2 ForeachMulScalarV2", "n,A+b 2.5", 0},
    {"ForeachAddcmulScalarV2", "n,A+b n,A+b n,A+b 2.5", 0},
    {"ForeachDivScalarList", "n,A+b 3,a", 0},
    {"ForeachSqrt", "n,A+b", 0},
    {"ForeachNonFiniteCheckAndUnscale", "n,A+b 1/f ./f", 0},
    {"ForeachNorm", "n,A+b 1:2", 0},

    {"Mean", "a,n,A 0:2 0:1 *", 0},
    {"Cumsum", "n,a,A 1:2 *", 0},
    {"LinalgVectorNorm", "a,n,A -1:3 0:2 0:1 0", 0},
    {"MinDim", "n,a,A 1:2 0:1", 0},
    {"Topk", "n,20a,b a 1 0:1 1", 0},

    {"LayerNorm", "n,a,A a,A ?a,A ?a,A 0.001", 0},
    {"LayerNormBackward", "n,A n,A A n,1/f n,1/f ?A ?A 1,0:1,0:1", 0},
    {"GroupNorm", "n,3c,A ?3c ?3c n 3c A 3 0.001", 0},
    {"GroupNormBackward", "n,3c,A n,3c,A n,3 n,3 ?3c n 3c A 3 0:1,0:1,0:1", 0},
    {"BatchNorm", "n,c,A ?c/f ?c/f ?c/f ?c/f 0:1 0.25 0.001", 0},
    {"BatchNormBackward", "n,c,A n,c,A ?c/f ?c/f ?c/f c/f c/f 0:1 0.001 1,0:1,0:1", 0},
    {"SoftmaxBackward LogSoftmaxBackward", "n,a,A n,a,A 1:2", 0},

    {"MseLoss", "n,A A 0:2", 0},
    {"MseLossBackward", ". n,A A 0:2", 0},
    {"NLLLoss", "n,k n/l k 0:2 0:3", LARGER},
    {"NLLLoss2d", "n,k,a,A n,a,A/l k 0:2 0:3", 0},
    {"NLLLossBackward", ". n,k n/l k 1:2 0:3 1", 0},
    {"NLLLoss2dBackward", "n,a,A n,k,a,A n,a,A/l k 0 0:3 1", 0},
    {"AmpUpdateScale", "n,A/f n,A/i n,A/f 2.5 0.5 1:3", 0},
    {"SoftmaxCrossEntropyWithLogits", "n,A n,A", 0},

    {"Mm", "n,5A 5A,B 0:4", 0},
    {"BatchMatMul", "n,A,B n,B,C 0:4", 0},
    {"Matmul", "n,1,7a,A b,A,B 0:4", 0},
    {"Mv", "4n,A A 0:4", 0},
    {"Dot", "40n 40n", 0},
    {"Addmm", "n,B n,A A,B 0:2 0:2 0:4", 0},
    {"Baddbmm", "n,a,B n,a,A n,A,B 0:2 0:2 0:4", 0},
    {"WeightQuantBatchMatmulV2", "n,64a 64a,B/c 2a,B ?2a,B ! ! ! 32", LARGER},
    {"TransMatmulWeight", "16n,32a", DENSE_INPUTS},
    {"TriangularSolve", "n,3a,b 3a,3a 0:1 0:1 0", 0},

    {"FlashAttentionScore",
     "2,4,n,8a 2,2,2B,8a 2,2,2B,3a ?1,4,n,2B 4,n,4B/u ! ?2,1,n,2B/B ! 0.3 0.75 0 0 4 BNSD 0:2 0:1", 0},
    {"FlashAttentionScoreGrad",
     "n,2,15a 2B,2,5a 2B,2,5a n,2,15a ?2,3,1,2B 4,n,4B/u ! ?2,1,n,2B/B 2,3,n,8/f 2,3,n,8/f ! n,2,15a ?0:2,1 0.3 0.75 0 0 "
     "3 SBH 0 5",
     0},
    {"FlashAttentionScoreV4",
     "b,9n,2,7a b,3B,1,7a b,3B,1,7a ?1,2,1,3B ! ! ?~2048,2048/B ! ! ! ! ! ! ! ! ! ! ! 0.3 0.9 C -1:9 2 BSND 0 2:4 0 0:1 "
     "! c D",
     0},
    {"FlashAttentionScoreGradV4",
     "2,9n,40 2,3B,40 2,3B,34 2,9n,34 ?1,2,1,3B ! ! ?~2048,2048/B 2,2,9n,8/f 2,2,9n,8/f ! 2,9n,34 ! ! ! ! ! ! ! ! ! ! ! ! "
     "! 0.3 0.9 C -1:9 2 BSH ! 0 2:4 0:1 c D 0",
     0},
    {"FusedInferAttentionScoreV2",
     "2,2n,4,16a 2,3B,2,16a 2,3B,2,16a ?1,4,2n,3B ?2,1,2n,3B/B ?n,2n ?B,3B ! ! ! ! ! ! ! ! ! ! ! ! ! ! ! ! ! 4 0.3 C D BSND 2 "
     "0:1 0:3 0 0 0:1 0 0",
     0},
    {"RotaryPositionEmbedding", "a,n,b,4A 1,n,1,4A 1,n,1,4A 0:3", 0},

    {"Stack", "n,A+n,A+n,A -3:2", 0},
    {"Slice", "n,a,4A 2 0:2 -2:-1 1:2", 0},
    {"Permute", "n,a,A 2,0,1", 0},
    {"Roll", "n,a,A -2:2,b 0:1,2", 0},
    {"Repeat", "n,A a,1,b", 0},
    {"RepeatInterleaveIntWithDim", "n,a,A 3 1 3a", 0},
    {"ConstantPadNd", "n,4a,A 0:3,b,-1:1,0:2 1", 0},
    {"ReflectionPad1d", "n,6A 0:5,a", 0},
    {"Tril Triu", "n,3a,A -5:5", 0},

    {"Embedding", "k,8A n,8/l", 0},
    {"EmbeddingDenseBackward", "n,2,40a n,2/l k -1:2 0:1", 0},
    {"EmbeddingRenorm", "k,8A n,8/l 3.5 1:3", 0},
    {"IndexSelect", "n,k,A 1 2k/l", 0},
    {"GatherV2", "n,k,A 1 2,k/l", 0},
    {"Gather", "n,k,A 1 n,a,A/l", 0},
    {"Index", "k,n,k,A k,1/l+0/l+k/l", 0},
    {"IndexPutImpl", "k,n,k,A k,1/l+0/l+k/l n,A 0:1 0", 0},
    {"Scatter", "n,k,A 1 n,a,A/l n,a,A 0:4", 0},
    {"ScatterValue", "n,k,A 1 n,a,A/l 2 0:2", 0},
    {"ScatterAdd", "n,k,A 1 n,a,A/l n,a,A", 0},
    {"IndexAdd", "n,k,A 1 a/l n,a,A 1:2", 0},
    {"IndexCopy", "n,k,A 1 a/l n,a,A", 0},
    {"IndexFillTensor", "n,3a,A 1 0:2,-1 2", 0},
    {"Nonzero NonzeroV2", "n,k,A", DENSE_RESULTS},
    {"MaskedSelect", "n,A A/B", DENSE_RESULTS},

    {"MaxPool", "n,c,3a,3b 2:3 1:2 0 0:1,0:1,0:1,0:1 1 0:1", IMAGES},
    {"MaxPool2dWithIndices MaxPool2dWithMask", "n,c,3a,3b 2:3,2:3 1:2 0:1 1 0:1", IMAGES},
    {"MaxPool3dWithArgmax", "n,3a,3b,3c 2:3 1:2 0:1 1 0:1", IMAGES},
    {"MaxPool2dWithIndicesBackward", "n,c,k,a n,c,2k,2a n,c,k,a/l 3 2 1 1 0", IMAGES},
    {"MaxPool2dWithMaskBackward", "n,k,4,4 n,k,8,8 n,k,4,64/c 2 2 0 1 0", IMAGES | LARGER},
    {"MaxPool3dWithArgmaxBackward", "n,k,a,b n,2k,2a,2b n,k,a,b/l 3 2 1 1 0", IMAGES},
    {"AdaptiveMaxPool2d AdaptiveAvgPool2d", "n,c,3a,3b d,e", IMAGES},
    {"AdaptiveMaxPool2dBackward", "n,c,a,b n,c,k,3d n,c,a,b/l", IMAGES},
    {"AdaptiveAvgPool2dBackward", "n,c,a,b n,c,3d,3e", IMAGES},
    {"AvgPool2d", "n,c,3a,3b 2:3 1:2 0:1 0:1 0:1 0:2 0:2", IMAGES},
    {"AvgPool2dBackward", "n,c,a,b n,c,2a,2b 3 2 1 0 0:1 0:2 0:2", IMAGES},
    {"Im2col", "n,c,5a,5b 1:2,1:3 1:2,1:2 0:2,0:2 1:2,1:3", IMAGES},
    {"UpsampleNearest2d", "n,c,2a,2b 3d,3e", IMAGES},
    {"UpsampleNearest2dV2", "n,c,2a,2b 3d,3e 0:2 1.5", IMAGES},
    {"UpsampleNearest2dBackward", "n,c,3a,3b 3a,3b n,c,d,e 0:2 0", IMAGES},

    {"InplaceUniform InplaceNormal InplaceRandom", "n,A -1:0 a b 4c", 0},
    {"InplaceUniformTensor InplaceNormalTensor InplaceRandomTensor", "n,A -1:0 a 1/l 1/l 4c", 0},
    {"Bernoulli", "n,A 0.3 a 4b", 0},
    {"BernoulliTensor", "n,A A/f a 4b", 0},
    {"Randperm", "2n a 4b", 0},
    {"Multinomial", "n,9a a 0:1 b 4c", NO_SIGNS},
    {"DropoutGenMaskV2", "8,n 0.3 a 4b *", 0},
    {"DropoutGenMaskV2Tensor", "8,n 0.3 1/l 1/l 4b *", 0},
    {"DropoutDoMask", "n,A 16n/u 0.3", 0},
    {"DropoutV3", "n,A ! 0.3 a 4b", 0},
    {"DropoutV3Grad", "n,128 16n/u 1.5", 0},
};
